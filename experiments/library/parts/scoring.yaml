# The binarised scoring rule (Hossain and Okui, 2013) pays for accuracy with a chance of a fixed prize. For a belief of
# b percent that something is true, the chance of the prize is 100 − (b − 100)²/100 percent if it is true, and
# 100 − b²/100 percent if it is not. Reporting what you believe gives the best chance, whatever your attitude to risk.
#
# A protocol that uses it has:
#
#   draws:
#     paid_round: {type: item, of: round}
#     lottery: {use: scoring.lottery}
#   scores:
#     paid_belief: {formula: belief | at(paid_round)}          # from 0 to 100
#     paid_truth: {formula: (urn == "red") | at(paid_round)}   # true or false
#   incentives:
#     accuracy: {use: scoring.bonus, amount: 2, owed_after: round}
#
# Its flow has `use: scoring.explanation` before the first belief, and may have `use: scoring.result` after the last.

lottery:
  type: number
  label: The number that decides the accuracy bonus
  min: 0
  max: 100
  decimals: 6

bonus:
  amount: 1
  promise: >-
    You can win a bonus of **{{ accuracy.amount }}**. You have the best chance of winning it if you always report
    what you really believe.
  won_if: lottery >= (paid_belief - 100 * paid_truth) * (paid_belief - 100 * paid_truth) / 100

# The promise is plain and the sums are optional reading, because details alone make reports less truthful (Danz,
# Vesterlund and Wilson, 2022).
explanation:
  screen: scoring_rule
  title: Your bonus
  promises: accuracy
  text: |
    One of your estimates counts for a bonus. The closer it is to the truth, the better your chance of winning.

    ## The details, if you want them

    Your error is how far your estimate is from 100 if the statement is true, or from 0 if it is false. We multiply
    the error by itself and divide by 100. The computer draws a random number from 0 to 100, and you win if that number
    is at least as large as the result.

    | Your estimate | Chance to win if true | Chance to win if false |
    |---|---|---|
    | 10% | 19% | 99% |
    | 50% | 75% | 75% |
    | 80% | 96% | 36% |

    ## In short

result:
  screen: scoring_result
  title: Your bonus
  text: |
    The estimate that counted was **{{ paid_belief }}%**, and the statement was
    **{{ "true" if paid_truth else "false" }}**. The random number was {{ lottery }}.

    Your bonus is **{{ accuracy.earned }}**.
