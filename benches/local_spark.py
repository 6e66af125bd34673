"""Submits the Spark job in local-cluster mode on 127.0.0.1, for the benchmark and the end-to-end test."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

JOB = Path(__file__).resolve().parents[1] / "deploy/spark/job.py"
CORES = 2


def submit(venv: Path, args: list[str], *, work: Path, home: Path, worker_mb: int) -> subprocess.CompletedProcess[str]:
    """Runs the job in the folder `work`, with the PySpark in `venv` and one worker for each core."""
    java = shutil.which("java") or sys.exit("The Spark job needs java on PATH")
    environment = {
        "HOME": str(home),
        "PATH": f"{venv}/bin:{Path(java).parent}:{os.defpath}",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(work / "spark"),
        "PYSPARK_PYTHON": str(venv / "bin/python"),
    }
    settings = ["spark.driver.bindAddress=127.0.0.1", "spark.ui.enabled=false", "spark.sql.shuffle.partitions=2"]
    cluster = ["--master", f"local-cluster[{CORES},1,{worker_mb}]", *(f"--conf={one}" for one in settings)]
    command = [f"{venv}/bin/spark-submit", *cluster, str(JOB), *args]
    return subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True, check=False)
