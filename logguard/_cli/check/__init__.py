"""`logguard check`: imports packages in fresh interpreters, under the guard."""
