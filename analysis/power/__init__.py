"""Before spending: sample sizes, power by simulation, cost, and the artefact check. Results are plain JSON values."""
