"""The incident that this project answers, and the jobs in which it is met."""

import importlib.util
import re
from pathlib import Path
from textwrap import dedent

import pytest

pytestmark = pytest.mark.realworld
STAGING = "torch.distributed.checkpoint._experimental.staging"
DEEPSPEED = (
    "deepspeed==0.18.2 einops==0.8.1 hjson==3.1.0 msgpack==1.1.0 ninja==1.11.1.4 psutil==7.0.0 "
    "tqdm==4.67.1 py-cpuinfo==9.0.0 pydantic==2.14.4 pydantic_core==2.50.5 annotated-types==0.8.0 "
    "typing-inspection==0.4.5"
)
REQUEST = f"""
import httpx
logging.basicConfig()
import {STAGING}
httpx.Client(transport=httpx.MockTransport(lambda request: httpx.Response(200))).get("https://example.com")
logging.getLogger("myapp").warning("warnings still print")
"""


def test_torch_itself_is_clean(project):
    result = project.run(
        "import torch, torch._dynamo, torch.distributed.checkpoint", "strict"
    )
    assert (result.findings, result.err) == ([], "")


def test_run_cpu(project):
    result = project.run(
        "import torch.backends.xeon.run_cpu\nprint(logging.root, logging.root.handlers)",
        "revert",
    )
    assert result.out == "<RootLogger root (WARNING)> []\n"
    assert {(f.module, f.line, f.version[:6]) for f in result.findings} == {
        ("torch.backends.xeon.run_cpu", 144, "2.13.0")
    }


def test_torchao(project, install):
    install("torchao==0.11.0")
    result = project.run(
        """
        import torchao
        logging.basicConfig(level=20, format="app %(message)s")
        logging.info("on")
        """,
        "revert",
    )
    assert result.places == [("torchao", "root.handlers", 39)]
    assert result.err.endswith("\napp on\n")


@pytest.fixture
def nightly(project):
    """An overlay of torch with the nightly's change in it. Returns the place of that change."""
    real = Path(importlib.util.find_spec("torch").origin).parent.parent
    overlay = project.site
    for part in (*STAGING.split(".")[:-1], "staging.py"):
        for entry in real.iterdir():
            if entry.name not in (part, "__pycache__") and (
                overlay != project.site or "torch-" in entry.name
            ):
                (overlay / entry.name).symlink_to(entry)
        real, overlay = real / part, overlay / part
        if real.is_dir():
            overlay.mkdir()
    change = """
        import logging
        logger = logging.getLogger()
        logger.setLevel(logging.INFO)
        """
    source = real.read_text() + dedent(change)
    overlay.write_text(source)
    return f"{STAGING.replace('.', '/')}.py:{len(source.splitlines())}"


@pytest.mark.parametrize("mode", [None, "warn", "revert"])
def test_the_nightly_replayed(project, nightly, mode):
    printed = project.run(REQUEST, mode).err
    assert ("INFO:httpx:HTTP Request" in printed) == (mode != "revert")
    assert (nightly in printed) == (mode is not None)
    assert "WARNING:myapp:warnings still print" in printed


def test_why_in_the_replay(project, nightly):
    answer = project.cli(
        "why", "httpx", "INFO", "--", project.python, project.write("main.py", REQUEST)
    ).out
    assert answer.startswith("SHOWN")
    assert nightly in answer


def test_why_deepspeed_is_silent(project, install):
    install(DEEPSPEED)
    project.write(
        "train.py", "logging.basicConfig(level=logging.INFO)\nimport deepspeed"
    )
    result = project.cli("why", "DeepSpeed", "INFO", "--", project.python, "train.py")
    assert "Traceback" not in result.err
    answer = result.out[result.out.index("HIDDEN") :]
    assert re.search(
        r"the logger's level is WARNING.*\n.*deepspeed/utils/logging.py:43", answer
    )
    assert "level set at deepspeed/utils/logging.py:46" in answer
    assert "DeepSpeed does not propagate" in answer


def test_check_sweeps_the_backends(project):
    result = project.cli(
        "check", "torch.backends", "--submodules", "--json", timeout=600
    )
    assert result.status == 1
    assert {finding["module"] for finding in result.json["findings"]} == {
        "torch.backends.xeon.run_cpu"
    }


JOB = """
import torch, torch.backends.xeon.run_cpu
class Levels(torch.utils.data.Dataset):
    def __len__(self):
        return 2
    def __getitem__(self, index):
        return logging.root.level
if __name__ == "__main__":
    torch.distributed.init_process_group("gloo")
    if os.environ["RANK"] == "1":
        import rare
    for epoch in range(2):
        loader = torch.utils.data.DataLoader(Levels(), num_workers=1, multiprocessing_context="spawn")
        assert [int(level) for level in loader] == [30, 30]
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
"""


def test_torchrun(project):
    project.lib("rare", "logging.disable(10)")
    project.write("train.py", JOB)
    torchrun = [
        Path(project.python).with_name("torchrun"),
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    torchrun += ["--nproc-per-node=2", "train.py"]
    project.variables["GLOO_SOCKET_IFNAME"] = "lo"

    job = project.call(
        *torchrun, LOGGUARD="revert", LOGGUARD_REPORT="journal", timeout=600
    )
    assert job.status == 0, job
    assert sorted(re.findall(r"logguard: (rank 1: \w+|\w+)", job.err)) == [
        "rank 1: rare",
        "rank 1: torch",
        "torch",
    ]
    findings = project.cli("report", "journal", "--json").json["findings"]
    assert {(f["module"], *f["ranks"], f["processes"]) for f in findings} == {
        ("torch.backends.xeon.run_cpu", 0, 1, 6),
        ("rare", 1, 1),
    }

    merged = project.cli("run", "--mode=revert", "--", *torchrun, timeout=600)
    assert (merged.status, merged.err.count("changed global logging")) == (0, 2)
    assert "only rank 1" in merged.err


def test_why_for_ranks_that_differ(project):
    level = "20 if os.environ['RANK'] == '0' else 30"
    project.write("train.py", f"logging.basicConfig(level={level})")
    torchrun = [Path(project.python).with_name("torchrun"), "--standalone"]
    torchrun += ["--local-addr=127.0.0.1", "--nproc-per-node=2", "train.py"]
    answer = project.cli("why", "train", "INFO", "--", *torchrun, timeout=600).out
    assert re.findall(r"(SHOWN|HIDDEN).* \((.*)\)", answer) == [
        ("SHOWN", "rank 0"),
        ("HIDDEN", "rank 1"),
    ]
    assert project.cli("doctor", "--", *torchrun, timeout=600).status == 0


OWN_LOGGERS = {  # what to install, what to import, the logger, and the entry
    "DeepSpeed": (DEEPSPEED, "deepspeed", "DeepSpeed", "DeepSpeed"),
    "Lightning": (
        "lightning==2.5.5 lightning-utilities==0.15.2 torchmetrics==1.8.2 PyYAML==6.0.2 "
        "tqdm==4.67.1",
        "lightning",
        "lightning.pytorch.trainer",
        "lightning",
    ),
    "transformers": (
        "transformers==4.57.1 huggingface-hub==0.35.3 tokenizers==0.22.1 safetensors==0.6.2 "
        "regex==2025.9.18 PyYAML==6.0.2 tqdm==4.67.1 requests==2.32.3 urllib3==2.2.3 "
        "charset-normalizer==3.4.1",
        "transformers",
        "transformers.trainer",
        "transformers",
    ),
}


@pytest.mark.parametrize("order", [1, -1], ids=["set up first", "import first"])
@pytest.mark.parametrize("name", OWN_LOGGERS)
def test_a_protected_library_logs_once(project, install, name, order):
    requirements, module, logger, entry = OWN_LOGGERS[name]
    install(requirements)
    set_up = (
        "logging.basicConfig(level=20, format='app %(message)s', "
        "handlers=[logging.StreamHandler(), logging.FileHandler('app.log')])"
    )
    steps = [set_up, f"import {module}"][::order]
    program = "\n".join([*steps, f"logging.getLogger({logger!r}).info('needle')"])
    result = project.run(program, "revert", LOGGUARD_PROTECT=entry, timeout=600)
    for text in result.out + result.err, (project.app / "app.log").read_text():
        assert [line for line in text.splitlines() if "needle" in line] == [
            "app needle"
        ]


STACK = (
    "aiohappyeyeballs==2.7.1 aiohttp==3.14.5 aiosignal==1.4.0 annotated-doc==0.0.7 annotated-types==0.9.0 "
    "attrs==26.1.0 datasets==5.2.0 dill==0.4.1 frozenlist==1.8.0 hf-xet==1.8.2 httpcore2==2.18.4 httpx2==2.18.4 "
    "huggingface_hub==2.9.0 kernels==0.19.3 lightning-utilities==0.15.3 lightning==2.6.6 markdown-it-py==4.4.0 "
    "mdurl==0.1.2 multidict==7.3.0 multiprocess==0.70.19 pandas==3.1.2 propcache==0.5.4 pyarrow==27.0.0 "
    "pydantic==2.14.4 pydantic_core==2.50.5 regex==2026.12.32 rich==15.0.0 safetensors==0.8.0 shellingham==1.5.4 "
    "tokenizers==0.23.3 tomlkit==0.15.3 torchmetrics==1.9.0 transformers==5.27.1 truststore==0.10.5 typer==0.31.1 "
    "typing-inspection==0.4.5 xxhash==4.1.0 yarl==1.25.1"
)
TRAIN = """
import transformers, datasets, lightning
handlers = [logging.StreamHandler(), logging.FileHandler("train.log", "w")]
logging.basicConfig(level=logging.INFO, format="%(name)s %(message)s", handlers=handlers)
FIX
lightning.seed_everything(7)
lightning.Trainer(accelerator="cpu", logger=False, enable_checkpointing=False)
transformers.BertConfig(pad_token_id=10**6)  # which warns
transformers.utils.logging.get_logger("transformers.trainer").info("below its level")
logging.getLogger("train").info("started")
"""


def test_the_lines_of_transformers_and_lightning_reach_the_file(project, install):
    install(STACK)
    project.variables["HF_HUB_OFFLINE"] = 1

    def run(*command, fix="", **variables):
        project.write("train.py", TRAIN.replace("FIX", fix))
        result = project.py(*command, "train.py", timeout=600, **variables)
        return result, (project.app / "train.log").read_text().splitlines()

    answer, before = run("-m", "logguard", "doctor", "--", project.python)
    assert (answer.status, before) == (0, ["train started"]), answer
    named = re.findall(r"^  (\w+), \d+ records?, cut off", answer.out, re.MULTILINE)
    assert named == ["lightning", "transformers"]

    section = answer.out.partition("Never reach your handlers")[2].partition("\n\n")[0]
    fix = "\n".join(re.findall(r"^ +(logging\..*)", section, re.MULTILINE))
    result, after = run(fix=fix)
    assert result.err.splitlines() == after
    assert len(set(after)) == len(after)
    assert {line.split(".")[0] for line in after} == {
        "lightning",
        "transformers",
        "train started",
    }
    assert not any("below its level" in line for line in after)
    _, quiet = run(fix=fix, TRANSFORMERS_VERBOSITY="error")
    assert quiet == [line for line in after if not line.startswith("transformers")]
