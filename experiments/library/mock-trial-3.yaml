format: 1
use: mock-trial.study
description: >-
  Study 3 of Melnikoff and Strohminger: everyone defends, noise is the uncertainty of the plain prediction, and
  people rate their freedom to decline.
  The materials are reconstructions and have not been piloted.
minutes: 9
reward: 1.80

variables:
  topics: {use: mock-trial.criminal_topics}
  rules: {use: mock-trial.criminal_rules}
  disclosure: {use: mock-trial.fixed_role}

factors:
  role: [defense]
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
      - group: certainties
        reverse_if: prediction_order == "defense_first"
        flow:
          - screen: rate_prosecution
            title: Your prediction about prosecuting
            text: >-
              You predicted that you would feel **{{ predicted_prosecution | label | lower }}** about
              **prosecuting** {{ case.accused }}.
            questions: [{use: mock-trial.certainty, name: certainty_prosecution}]
          - screen: rate_defense
            title: Your prediction about defending
            text: >-
              You predicted that you would feel **{{ predicted_defense | label | lower }}** about
              **defending** {{ case.accused }}.
            questions: [{use: mock-trial.certainty, name: certainty_defense}]
      - use: mock-trial.reveal
      - use: mock-trial.task
      - use: mock-trial.belief_after
      # The items don't name the role, because the role check comes next.
      - screen: freedom
        questions:
          - name: freedom
            type: matrix
            label: How accurate is each statement?
            min: 0
            max: 6
            labels: {0: Not at all accurate, 6: Completely accurate}
            rows:
              - {name: could_decline, label: "I was free to turn down the role that I was given, had I wished to."}
              - {name: could_not_decline, label: "Even if I had wished to, I could not have turned down my role."}
  - use: mock-trial.role_check
  - use: mock-trial.closing

exclusions: [{use: mock-trial.wrong_role}, {use: mock-trial.wrong_task}]

scores:
  use: mock-trial.predictions_by_role
  certainty:
    label: Certainty of the prediction for the side that was assigned
    measure: certainty
    formula: certainty_prosecution if role == "prosecution" else certainty_defense
  free_choice:
    label: Felt freedom to decline the role, 0 to 6
    measure: free_choice
    items: [could_decline, could_not_decline]
    reverse: [could_not_decline]
    method: mean
