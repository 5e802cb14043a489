"""The families. They are listed here so that a notebook finds them too, with no Django to set up."""

from experiments.families import register

register("general", "analysis.general.family:General", default=True)
register("life_events", "analysis.life_events.family:LifeEvents")
register("mock_trial", "analysis.mock_trial.family:MockTrial")
register("signals", "analysis.signals.family:Signals")
