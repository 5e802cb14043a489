format: 1
use: mock-trial.study
description: >-
  Study 2 of Melnikoff and Strohminger: everyone prosecutes, and noise is the uncertainty of four conditional
  predictions.
  The materials are reconstructions and have not been piloted.
minutes: 10
reward: 2.00

variables:
  topics: {use: mock-trial.criminal_topics}
  rules: {use: mock-trial.criminal_rules}
  disclosure: {use: mock-trial.fixed_role}

factors:
  role: [prosecution]
  prediction_order: [prosecution_first, defense_first]

materials:
  cases: [{use: mock-trial.harriet}]

flow:
  - loop: case
    over: cases
    sample: 1  # With more cases, each person still gets the one that the length and pay allow for.
    flow:
      - use: mock-trial.read_case
      - use: mock-trial.case_check
      - use: mock-trial.roles_and_prize
      - use: mock-trial.belief_before
      - use: mock-trial.predictions
      - group: conditional_predictions
        reverse_if: &defense_first prediction_order == "defense_first"
        flow:
          - screen: predict_prosecuting_guilty
            title: &guilty Suppose you knew for sure that {{ case.accused }} was guilty
            questions:
              - use: mock-trial.affect
                name: prosecuting_guilty
                label: &prosecuting How do you think you would feel about **prosecuting** {{ case.accused }}?
          - screen: predict_prosecuting_innocent
            title: &innocent Suppose you knew for sure that {{ case.accused }} was innocent
            questions: [{use: mock-trial.affect, name: prosecuting_innocent, label: *prosecuting}]
          - screen: predict_defending_guilty
            title: *guilty
            questions:
              - use: mock-trial.affect
                name: defending_guilty
                label: &defending How do you think you would feel about **defending** {{ case.accused }}?
          - screen: predict_defending_innocent
            title: *innocent
            questions: [{use: mock-trial.affect, name: defending_innocent, label: *defending}]
      - group: certainties
        reverse_if: *defense_first
        flow:
          - screen: rate_prosecuting_guilty
            title: *guilty
            text: >-
              You predicted that you would feel **{{ prosecuting_guilty | label | lower }}** about
              **prosecuting** {{ case.accused }}.
            questions: [{use: mock-trial.certainty, name: certainty_prosecuting_guilty}]
          - screen: rate_prosecuting_innocent
            title: *innocent
            text: >-
              You predicted that you would feel **{{ prosecuting_innocent | label | lower }}** about
              **prosecuting** {{ case.accused }}.
            questions: [{use: mock-trial.certainty, name: certainty_prosecuting_innocent}]
          - screen: rate_defending_guilty
            title: *guilty
            text: >-
              You predicted that you would feel **{{ defending_guilty | label | lower }}** about
              **defending** {{ case.accused }}.
            questions: [{use: mock-trial.certainty, name: certainty_defending_guilty}]
          - screen: rate_defending_innocent
            title: *innocent
            text: >-
              You predicted that you would feel **{{ defending_innocent | label | lower }}** about
              **defending** {{ case.accused }}.
            questions: [{use: mock-trial.certainty, name: certainty_defending_innocent}]
      - use: mock-trial.reveal
      - use: mock-trial.task
      - use: mock-trial.belief_after
  - use: mock-trial.role_check
  - use: mock-trial.closing

exclusions: [{use: mock-trial.wrong_role}, {use: mock-trial.wrong_task}]

scores:
  use: mock-trial.predictions_by_role
  certainty:
    label: Mean certainty of the two conditional predictions for the side that was assigned
    measure: certainty
    formula: >-
      (certainty_prosecuting_guilty + certainty_prosecuting_innocent) / 2 if role == "prosecution"
      else (certainty_defending_guilty + certainty_defending_innocent) / 2
  affect_if_valid:
    label: Affect predicted for the assigned side if it were known to be right
    measure: affect_if_valid
    formula: prosecuting_guilty if role == "prosecution" else defending_innocent
  affect_if_invalid:
    label: Affect predicted for the assigned side if it were known to be wrong
    measure: affect_if_invalid
    formula: prosecuting_innocent if role == "prosecution" else defending_guilty
