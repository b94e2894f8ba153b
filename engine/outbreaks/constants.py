"""Every number of the outbreak detector that was chosen and not derived. docs/accuracy.md measures the rules.

A period is a day on which some source reported. Evidence is in nats.
"""

import math

from engine.arrays import frozen

# Scoring. Stored tallies depend on these five, so a change needs every day scored again.
UNEXPLAINED_PRIOR = 0.01  # of the rival model
DISCOUNT_PRIOR = 0.001  # the same, when a record is taken from its nearest cause: real cases never fit a model exactly
FLATTENINGS = (1.0, 0.75, 0.5)  # powers of the rival's frequencies, which let it expect rare findings
UNEXPLAINED_AT_FIRST = 0.1  # the share of unexplained records that is expected until there is a history
# The rises that are looked for at once: 0.25 is a quarter more than expected. Each is within a factor of 1.6 of any
# rise between its neighbours, which costs little delay. Smaller ones are mostly the drift of ordinary life.
RISES = frozen([0.25, 0.6, 1.5, 4.0, 10.0, 25.0, 60.0])

# The baseline
MEMORY = 56  # periods: enough to learn each weekday, and short enough to follow the seasons
GUARD_BAND = 7  # periods that pass before one is learned from, so that a slow rise does not become its own baseline
GUARD_GROWTH = 3  # periods learned for each period of that band, so that a new stream has a baseline at once
SETTLED = 14  # periods after which the history is trusted to say what is an outlier
OUTLIER = 3.5  # standard deviations, beyond which an excess is not learned from
ALERT_WEIGHT = 0.25  # of a period under alert: little, but a lasting change must become the baseline in the end
SWOLLEN_WEIGHT, SWOLLEN = 0.1, 0.5  # the weight of a whole period falls to the first as outbreaks reach this share
SOURCE_PRIOR = 2.0  # cases' worth of belief that a source has the same mix of causes as the others
CONTEXT_ERROR = 0.15  # the relative error of the log of the factor by which the expert says that a season moves a prior
WEEKDAY_PRIOR = 2.0  # records' worth of belief that a weekday has the source's average volume
OVERDUE = 6.0  # expected records that have not come, which make a source silent: chance does this once in 400 times
WEEKLY = 0.8  # the share of a source's days that fall on one weekday, if it reports by the week

# Overdispersion
ASSUMED_VARIATION = 0.25  # the coefficient of variation beyond chance, until some has been measured
ASSUMED_PERIODS = 4  # measured periods over which that assumption fades by a factor of e
DISPERSION_PRIOR = 5  # periods' worth of belief in none, since the first estimates are noisy
HEAVY_TAILS = 1.5  # the factor on what is measured: such counts also have longer tails than their variance shows
# For the covariance within a week, in periods. It is far noisier than a variance, and so needs a longer memory.
PERSISTENCE_MEMORY, PERSISTENCE_PRIOR = 182, 14

# Evidence
ALLOWANCE = 0.1  # taken off each period; without it a CUSUM on a sparse stream would remember one record for years
LEAST_VARIANCE = 0.02  # of a share, against the Poisson variance: it would be 0 where every record has the cause
VAGUE = 0.25  # a case weight below which a soft count is only the number of records in disguise
BUSY_PRIOR, BUSY_RECORDS = 10, 10  # records' worth of belief in an ordinary day, halved once this many are usual
BUSY_FADING = 2  # the power by which that belief falls, once a day has outgrown its history
# How busy a day is while its history goes from adequate to too thin. The error of a thin history is the same day
# after day, until the busy days are learned from, and so its variance is counted several times, as for a new source.
OUTGROWN, OUTGROWN_ERROR = (3.0, 10.0), 5.0
FEW_OTHERS = 1 / 6  # a share of unlike records so small that they may be the cause's own odd cases

# Alarms and episodes
QUIET_DAYS, QUIET_WEEKS = 14, 4  # with no further alarm, after which an episode is over
CONTINUING = 0.5  # the share of the threshold that keeps an episode going, or a long outbreak would come in pieces
START_UP = math.log(2)  # added to the threshold at first: a short history errs the same way for days on end
START_UP_PERIODS = (32, 48)  # learned from, between which that falls to 0. Eight weeks of daily records give 48
LEAST_RISE = 0.75  # of a share's excess that the count must show too, or other records have merely gone away
# The factor on the other sources' share of a cause that a new source may have as its ordinary mix. Practices differ by
# up to about this much, and only what lies beyond it can be told from a difference that history would have shown.
NEW_SOURCE_MIX = 3.0
SIGNIFICANT = 2.5  # standard deviations of the excess that must remain once that mix, or open episodes, are allowed for
MISATTRIBUTION_MARGIN = 2  # the factor on that part, without which a sparse outbreak often alerts for a look-alike too
LEAST_MISATTRIBUTED = 0.025  # to any other cause: real cases are mistaken more often than the model's own
MISATTRIBUTED_UNEXPLAINED = 0.25  # to and from "unexplained", of which the model can say nothing

# Thresholds
MARGIN = 0.8  # of the rate that was set, since real streams are less tidy than simulated ones
SINGLE_CAUSE_MARGIN = 0.3  # where no other records show that a week was merely busy
RUNS, BLOCK, BLOCKS = 96, 28, 10  # simulated streams, and their periods in blocks: 74 years in all
ENOUGH_ALARMS = 100  # simulated, below which their number is too noisy to set a threshold by
SIMULATED_CAUSES = 16  # a limit on cost; the others are taken to alarm as often as these
# Nats for each factor of e by which the causes outnumber those. The threshold then lies far past the simulated alarms,
# where the evidence of a rare cause, which comes a case at a time, has a longer tail than theory gives it.
UNSIMULATED_MARGIN = 0.2

# Prevalence
EM_ITERATIONS, EM_TOLERANCE = 200, 1e-5  # the tolerance is a share of the records
INFERENCE_ROUNDS = 4  # where causes can explain each other's findings away
FEW_CAUSES = 50  # with more, inference is too dear to repeat, and each cause is fitted alone

# Predictors
SMALLEST_LEAF = 3  # records; a value that fewer have, such as an id, is no candidate
# How many shuffles may match a split that is kept, at each depth. Noise passes the first 2% of the time, others 0.5%.
SHUFFLES, MATCHES = 200, (3, 0, 0)
BY_CHANCE = 0.02  # as for the first split: how often noise may give a group that one cause leads to any other as well
MOST_WORTH = 10.0  # of a soft label, in 0/1 labels: its worth has no bound as the labels' variance nears 0
FEW_NUMBERS = 8  # an attribute with more distinct numbers than this is also split at its deciles
