# Parts that any protocol can bring in with `use: common.NAME`.

percent:
  type: number
  unit: "%"
  hint: Type a percentage from 0 (impossible) to 100 (certain).

# For `consent.recording`.
recording: |
  ## What we record

  We record your answers. Your participant ID is kept apart from them and is used to pay you. We do not record your IP
  address or set cookies. Answers may be published or shared with other researchers, without your ID.

  To check the quality of the data, this site also records how long each page takes, what kinds of typing error it asks
  you to correct, how often you paste into an answer, and how often and for how long you leave this tab. It cannot see
  what you do elsewhere.

demographics:
  group: demographics
  flow:
    - screen: age
      caption: About you
      questions:
        # A minor must be able to answer truthfully, or the error would tell them what to type.
        - {name: age, type: number, label: "How old are you?", unit: years, min: 10, max: 120, whole: true,
           optional: true, measure: age}
      end_if: [{when: age < 18, ending: under_age}]
    - screen: gender
      caption: About you
      questions:
        - name: gender
          type: choice
          label: How do you describe your gender?
          optional: true
          measure: gender
          options:
            - {value: woman, label: Woman}
            - {value: man, label: Man}
            - {value: non_binary, label: Non-binary}
            - {value: another, label: In another way}
            - {value: undisclosed, label: Prefer not to say}

# These come with `demographics`. The work is done by then, so it is paid.
demographics_endings:
  under_age:
    title: This study is only for adults
    text: >-
      You must be 18 or older to take part, so we will not analyze your answers. Thank you for your time, and for
      telling us.
    debrief: true
