import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parents[2]


def test_a_question_type_takes_one_file_one_template_and_one_line(tmp_path):
    for folder in ("credence", "experiments", "analysis", "templates", "static", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    questions = tmp_path / "experiments/protocol/questions"

    shutil.copy(HERE / "times.py", questions)
    shutil.copy(HERE / "time_of_day.html", tmp_path / "templates/participant/questions")
    listing = questions / "__init__.py"
    listing.write_text(listing.read_text().replace("LISTED = [\n", 'LISTED = [\n    "times:TimeOfDay",\n'))

    env = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"} | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", str(HERE.relative_to(ROOT) / "in_the_copy.py")]
    ran = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ran.returncode == 0 and "5 passed" in ran.stdout, ran.stdout + ran.stderr
