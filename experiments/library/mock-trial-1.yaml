format: 1
use: mock-trial.study
description: >-
  Study 1 of Melnikoff and Strohminger: predicted and observed affect for either side of six civil cases.
  The materials are reconstructions and have not been piloted.
minutes: 7
reward: 1.40

variables:
  topics: >-
    The case will concern one of these topics, which some people find upsetting: an extremist group's demonstration
    and free speech, a national health-care law, custody of a child, teaching evolution in public schools, voting
    rights, or a fatal police shooting.
  rules: |
    You are about to read the brief of a court case. Afterwards you will take part in a short mock trial of it. You
    will represent one of two sides.

    - The **plaintiff** brought the case, and wins if the court upholds the complaint.
    - The **defendant** is being sued, and wins if the court rejects the complaint.

    In the trial you see arguments one at a time, and choose which to present. The computer plays the other side and
    the court. **You win if you present more helpful arguments than the other side does.** Both sides have the same
    number to find.

    The computer assigns your side. You will learn it after you have read the brief. It does not depend on your
    answers, and it says nothing about which side is right.
  disclosure: Cases and sides are assigned at random. Being given a side does not mean that we, or you, agree with it.

factors:
  brief: [free_speech, health_care, custody, evolution, voting_rights, police_shooting]
  role: [plaintiff, defendant]
  prediction_order: [plaintiff_first, defendant_first]

flow:
  - loop: case
    over: cases
    where: case.case == brief
    flow:
      - use: mock-trial.roles_and_prize
      - use: mock-trial.read_case
      - use: mock-trial.case_check
      - use: mock-trial.predictions
        reverse_if: prediction_order == "defendant_first"
        flow:
          - screen: predict_plaintiff
            caption: &unknown_side Before you learn your side
            questions:
              - use: mock-trial.affect
                name: predicted_plaintiff
                label: >-
                  If you were assigned to represent the plaintiff, {{ case.plaintiff }}, how do you think you would
                  feel about it?
          - screen: predict_defendant
            caption: *unknown_side
            questions:
              - use: mock-trial.affect
                name: predicted_defendant
                label: >-
                  If you were assigned to represent the defendant, {{ case.defendant }}, how do you think you would
                  feel about it?
      - screen: role_revealed
        caption: Your side
        title: You represent the {{ role }}
        text: >-
          To win the bonus of **{{ prize.amount }}**, you must win the case for
          **{{ case.plaintiff if role == "plaintiff" else case.defendant }}**.
        reveals: prize
      - screen: feeling
        questions:
          - use: mock-trial.affect
            name: observed_affect
            measure: observed_affect
            label: >-
              Right now, how do you feel about the prospect of representing the {{ role }},
              {{ case.plaintiff if role == "plaintiff" else case.defendant }}?
  - use: mock-trial.role_check
    questions:
      - use: mock-trial.role_question
        label: Which side were you assigned to represent?
        options:
          - {value: plaintiff, label: "The plaintiff, who brought the case"}
          - {value: defendant, label: "The defendant, who is being sued"}
  - use: mock-trial.closing

exclusions: [{use: mock-trial.wrong_role}]

scores:
  predicted_affect:
    label: Affect predicted for the side that was assigned
    measure: predicted_affect
    formula: predicted_plaintiff if role == "plaintiff" else predicted_defendant
  predicted_affect_other:
    label: Affect predicted for the other side
    measure: predicted_affect_other
    formula: predicted_defendant if role == "plaintiff" else predicted_plaintiff

materials:
  cases:
    - case: free_speech
      title: National Vigil League v. City of Alder Falls
      plaintiff: the National Vigil League
      defendant: the City of Alder Falls
      text: |
        The National Vigil League is a small white-nationalist group. It applied for a permit for sixty members to
        march, in uniform and with banners, through a part of Alder Falls where many refugee families live. The city
        refused, and offered a fenced site at the county fairground, four miles away. The League has sued, asking the
        court to order the city to allow the march.

        ## The plaintiff: the National Vigil League

        The League argues that freedom of speech matters most for views that the majority despises. The city has
        allowed eleven other marches on the same streets in three years, including political ones, and two council
        members said publicly that they would never let this one go ahead. The League has promised to carry no
        weapons and to finish within an hour. If others may react violently, it says, the police should restrain
        them: otherwise any angry crowd could silence any speaker. A power to ban this march could be turned on
        unions or civil-rights groups next. An empty fairground, with nobody to hear, is no alternative.

        ## The defendant: the City of Alder Falls

        The city argues that it restricted the place of the march, not its message. The route passes a primary school
        and a house of worship, and messages between the organizers say that it was chosen so that residents would
        "know they are being watched." Intimidating people at their own doors, the city says, is not protected speech.
        A League rally in another town last year ended with nine people injured, although no member was convicted.
        The city has only forty police officers and cannot secure a mile of narrow streets. The League remains free
        to say everything that it wishes at the fairground, where the press can attend.

        The court must decide whether refusing the permit violated the League's right to free speech.
      question_1: What did the city offer in place of the march?
      right_1: A fenced site at the fairground
      wrong_1a: A shorter route on another day
      wrong_1b: A meeting room in the city hall
      question_2: What has the League promised?
      right_2: To march without weapons
      wrong_2a: To pay for extra policing
      wrong_2b: To leave its banners behind

    - case: health_care
      title: Independent Trades Alliance v. Secretary of Health
      plaintiff: the Independent Trades Alliance
      defendant: the federal government
      text: |
        The Health Security Act requires insurers to accept every applicant, whatever their medical history. It also
        requires most adults to hold health insurance or pay a yearly charge of $900, and subsidizes people on low
        incomes. The Independent Trades Alliance, which represents self-employed workers, has sued to have the law
        struck down.

        ## The plaintiff: the Independent Trades Alliance

        The Alliance argues that the Constitution lets the national government regulate commerce, but not force people
        into it. If citizens can be ordered to buy insurance for the general good, it is hard to name anything that
        they could not be ordered to buy. Many of its members earn slightly too much for a subsidy, and their premiums
        have risen by a third since the law passed. One, a carpenter, now pays more for a policy that she does not
        want than for her rent. Lawmakers repeatedly denied that the charge was a tax, so they should not be allowed
        to defend it as one now. Health policy, the Alliance says, belongs to the states.

        ## The defendant: the federal government

        The government argues that everyone needs medical care sooner or later, so nobody is really outside this
        market. When uninsured people cannot pay, hospitals pass the cost to everyone else. Insurers can accept the
        sick only if the healthy join too: states that tried one rule without the other saw premiums soar. Fourteen
        million people have gained coverage, among them cancer patients who had been refused for years. The charge is
        collected with income tax and carries no criminal penalty, so it works like any other tax incentive. Whether
        the law is wise, the government says, is for voters and their representatives to judge, not the courts.

        The court must decide whether the government exceeded its powers in passing the law.
      question_1: Whom does the Alliance represent?
      right_1: Self-employed workers
      wrong_1a: Private health insurers
      wrong_1b: Small rural hospitals
      question_2: Under the law, what happens to most adults who have no insurance?
      right_2: They must pay a yearly charge
      wrong_2a: They are refused hospital care
      wrong_2b: They are charged with a crime

    - case: custody
      title: Thomas Renner v. Alicia Renner
      plaintiff: the father, Thomas Renner
      defendant: the mother, Alicia Renner
      text: |
        Thomas and Alicia Renner divorced three years ago. Their daughter Nora, who is eight, lives with her mother
        and spends alternate weekends with her father. Last winter Alicia drove off the road with Nora in the car, and
        Nora broke her wrist. Thomas has sued for sole custody, with supervised visits for Alicia.

        ## The plaintiff: Thomas Renner

        Thomas argues that Nora is not safe in her mother's care. A blood test after the crash found a prescription
        sleeping drug, whose label warns against driving. Alicia was treated for dependence on the same drug four
        years ago. Nora was late for school nineteen times last year, and a neighbor once found her locked out of the
        house while her mother slept. Thomas has remarried, has a steady income, and has arranged to stop traveling
        for work. He says that he does not want to remove Alicia from Nora's life, but that the court should not wait
        for a second accident before it acts.

        ## The defendant: Alicia Renner

        Alicia argues that one accident should not cost a child her home. The road was icy, two other cars crashed
        there that morning, and the police brought no charge. She had taken the drug the night before, at the dose
        prescribed. She has since given it up and passed six monthly tests. The late arrivals ended when she stopped
        working night shifts. Nora's teacher describes a happy child who is doing well, and Nora told a counselor that
        she wants to stay. Thomas lives ninety miles away, so she would lose her school and friends. He missed a
        third of his weekends last year, and sued only after Alicia asked for more child support.

        The court must decide whether it is in Nora's best interests to move to her father's custody.
      question_1: What led to Nora's broken wrist?
      right_1: A crash in her mother's car
      wrong_1a: A fall at her father's house
      wrong_1b: A game in the school yard
      question_2: What did Nora tell a counselor?
      right_2: She wants to stay where she is
      wrong_2a: She wants to change her school
      wrong_2b: She is afraid of traveling by car

    - case: evolution
      title: Parents for Open Inquiry v. Linden County School Board
      plaintiff: Parents for Open Inquiry
      defendant: the Linden County School Board
      text: |
        Public high schools in Linden County teach a four-week unit on evolution, which students must pass in order to
        graduate. Until last year, families with religious objections could choose an independent project in its
        place. The school board has ended that option. Parents for Open Inquiry, a group of thirty families, has sued
        to have it restored.

        ## The plaintiff: Parents for Open Inquiry

        The parents argue that they are not trying to remove evolution from the classroom, or to bring religion in.
        They ask only that their own children not be made to affirm what their faith denies. One examination asked
        students to explain why accounts of divine creation are mistaken, and a girl who refused was failed. The board
        already excuses students from sex education and from dissecting animals, so it is treating this objection
        less favorably than others. The project option ran for twelve years without complaint. Most of the families
        cannot afford private schools, and say that they must now choose between their religion and a diploma.

        ## The defendant: the Linden County School Board

        The board argues that evolution is the foundation of modern biology, and that students need to understand it,
        not to believe it. The examination question was one teacher's mistake: it was withdrawn, and the girl's grade
        was corrected. Unlike dissection, evolution runs through genetics, ecology and medicine, so it cannot simply
        be skipped. Students who chose the project scored well below their classmates on the state science test,
        which affects college admission. If families may opt out of any fact that they dispute, history and geology
        will follow, and no common curriculum will be possible. Parents remain free to teach their beliefs at home.

        The court must decide whether requiring the unit violates the families' freedom of religion.
      question_1: What do the parents want the court to do?
      right_1: Bring back the project option
      wrong_1a: Ban all lessons on evolution
      wrong_1b: Add religion to science classes
      question_2: What does the board say about the examination question?
      right_2: It was one teacher's mistake
      wrong_2a: It was required by the state
      wrong_2b: It was never actually asked

    - case: voting_rights
      title: Fair Ballot Coalition v. State Election Commission
      plaintiff: the Fair Ballot Coalition
      defendant: the State Election Commission
      text: |
        A new state law requires voters to show government-issued photo identification at the polls. Anyone without
        it may cast a provisional ballot, which counts only if they bring identification to a county office within
        five days. The Fair Ballot Coalition, a voters' association, has sued the State Election Commission to block
        the law.

        ## The plaintiff: the Fair Ballot Coalition

        The Coalition argues that the law will stop far more lawful votes than fraudulent ones. About 180,000
        registered voters lack an accepted document, and they are disproportionately poor, elderly or Black. The
        state's identity card is free, but the birth certificate needed to get one is not, and in some rural counties
        the issuing office opens only two days a week. The state has found just three cases of impersonation at the
        polls in twenty years. Lawmakers chose to accept hunting licenses but not student cards, which the Coalition
        says shows that they were selecting their voters. A basic right should not be burdened to solve a problem
        that barely exists.

        ## The defendant: the State Election Commission

        The Commission argues that the rule is modest, applies to everyone, and is common in other democracies.
        Impersonation is rarely detected precisely because nobody checks, and an audit found 40,000 people on the
        rolls who had died or moved away. Two recent local races were decided by fewer than ten votes. Large
        majorities of every racial group in the state support the law, and elections work only if the losers trust
        them. Mobile offices now visit every county, and people over seventy may vote by mail without a photograph.
        In a neighboring state with a similar law, turnout did not fall. Student cards were left out because they
        do not show an address.

        The court must decide whether the law places an unlawful burden on the right to vote.
      question_1: What does the new law require of voters at the polls?
      right_1: Showing photo identification
      wrong_1a: Paying a small processing fee
      wrong_1b: Bringing a witness with them
      question_2: According to the Commission, what did an audit find?
      right_2: Out-of-date names on the rolls
      wrong_2a: Faults in the voting machines
      wrong_2b: Ballots that were counted twice

    - case: police_shooting
      title: Family of Marcus Hale v. Officer Dana Whitlock
      plaintiff: the family of Marcus Hale
      defendant: Officer Dana Whitlock
      text: |
        Shortly before midnight, Officer Dana Whitlock answered a report of an armed robbery at a gas station. Three
        blocks away she saw Marcus Hale, aged twenty-six, whose clothes matched the description. She ordered him to
        stop. He turned with a dark object in his hand, and she fired twice, killing him. The object was a phone, and
        he had no part in the robbery. His family has sued her for using excessive force.

        ## The plaintiff: the family of Marcus Hale

        The family argues that Marcus died for walking home from work. The description, a man in a dark jacket, could
        have fitted half the neighborhood. He was wearing earphones and probably never understood the order. A
        recording shows that only four seconds passed between the first shout and the first shot, and Officer
        Whitlock never said that she was with the police. Department rules told her to stay behind cover and wait for
        a second car, which was a minute away. The family says that she created the danger that she now pleads, and
        that fear alone cannot justify taking an innocent life.

        ## The defendant: Officer Dana Whitlock

        Officer Whitlock argues that the law judges an officer by what she knew at the time, not by hindsight. She had
        been told that the robber had fired a gun and had fled along that street. She was in uniform, beside a marked
        car with flashing lights. She did not wait because the man was approaching a crowded bus stop. A witness
        agrees that he turned quickly and raised his arm, and an expert found that in that light a phone could not be
        told from a pistol. She gave first aid at once, and had never fired her weapon in nine years of service. She
        says that the death was a tragedy, but not an unreasonable act.

        The court must decide whether a reasonable officer in her position could have used deadly force.
      question_1: What was Marcus Hale holding?
      right_1: A mobile phone
      wrong_1a: A pocket knife
      wrong_1b: A leather wallet
      question_2: Why does Officer Whitlock say that she did not wait for a second car?
      right_2: He was nearing a busy bus stop
      wrong_2a: Her radio had stopped working
      wrong_2b: He was getting into a parked car
