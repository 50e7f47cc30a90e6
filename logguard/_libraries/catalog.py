"""Every setting that can be a finding, by name."""

from .logging_settings import SETTINGS

BY_NAME = {setting.name: setting for setting in SETTINGS if setting.name}
