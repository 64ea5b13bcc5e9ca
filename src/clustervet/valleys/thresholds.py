"""Every number that decides whether a valley counts, with its reason.

Evidence is in standard errors. Numbers that only bound the work, such as sample sizes and counts of
cells, stay beside the code that they bound.
"""

from math import inf

# How much evidence is enough

# A search tries many cuts. It suspects a valley, believes it, and is sure of it at these.
SUSPECTED, BELIEVED, CLEAR = 2.2, 2.9, 3.6
# Less than a search must find, since given clusters have had only one try.
ACCEPTED = 2.5
# But a clusterer chose their borders, so a valley under this is reviewed as a possible lucky cut.
SURE_IF_GIVEN = 4.0
# A given border is still the same if it moves by this share of the smaller cluster's rows.
MOST_REDRAWN = 0.2
# Where there are groups, one more is less of a surprise than the first two, and needs less.
SUSPECTED_AMONG_GROUPS = 1.8
# Each further view is a further chance of a false valley, so must show this much more.
NEEDED_IN_OTHER_VIEWS = BELIEVED + 0.3
# The more columns there are to choose from, the luckier the best: this much per ln(columns).
COLUMN_LUCK = 0.25
# Several valleys at once are less likely to be luck, so each needs less: by the most groups left.
RELIEF = {inf: 0.7, 3: 0.5, 2: 0.0}
# The other groups can make this much a credible alternative, but not stand in for it.
HINT = 1.0

# How many rows are enough

# Fewer rows than this, or than the square root of all over this, are outliers and not a group.
SMALLEST_GROUP, ROOT_ROWS_PER_GROUP = 6, 3
# Past this many groups, small ones are no surprise: only the rows of so many groups count as all.
MANY_GROUPS = 20
# Among so many, a piece this many times as wide as most may be several that the sample thinned.
LUMP_WIDTH = 1.5
# A given cluster with fewer rows has no density to compare.
FEWEST_TESTED = 5
# With fewer rows, the search misses even three groups that lie far apart.
FEWEST_TO_TELL = 20
# With fewer rows, another sample would often give another number of groups.
FEWEST_TO_BE_SURE = 50
# With fewer rows than these, the flattest direction or column is flat by luck.
ROWS_PER_DIRECTION, ROWS_PER_COLUMN_TEST = 25, 50

# Far rows

# A tail is judged by how it grows from the first quantile to the second, the edge of the bulk. So
# up to a tenth of the rows can be outliers without hiding one another.
SHOULDER, BULK = 0.7, 0.9
# With fewer rows there is no tail to judge.
FEWEST_FOR_TAILS = 12
# The chance that a table with lognormal tails has a row beyond the fence. Lighter ones have none.
FALSE_OUTLIERS = 0.02
# Sizes in a bell grow as those of a lognormal with this σ. No column is trusted to end sooner.
BELL_TAIL = 0.59
# The growth is an estimate, so it is raised by about its relative error: this over √rows.
TAIL_DOUBT = 2.0
# However abruptly a cluster ends, a far row is at least this many times as far as its edge.
LEAST_FAR = 2.0
# This many far rows are more than a handful, however large the table.
FEWEST_FAR = 10
# Far rows are a set if widening their ball this many times adds no more than this share to them.
# Widening it again may no more than double them, and nor may counting the rows that are not far.
CLEARING, STRAYS_IN_CLEARING = 2.0, 0.1
# Along a tail, m rows have a clearing w times as wide as they are about once in w ** m tries. The
# log of that must reach this, as a long tail offers many tries.
LUCKY_CLEARING = 16.0
# Large amounts are rounded to about this share of themselves, so a clearing is no narrower.
ROUNDING = 0.1
# A set lies this many of its own radii from the nearest group. A halo around that group does not.
RADII_AWAY = 1.5
# A set more than this many times as wide as the other groups needs this many rows, and to be this
# many of its radii away.
WIDEST_FAR_SET, FEWEST_IF_WIDE, RADII_AWAY_IF_WIDE = 4.0, 30, 5.0
# Mistyped cells share a direction but not a place, and a code or a rare level is one value. So a
# set that is that wide, or tied, in the one column where it is odd needs this share of the rows.
SHARE_IF_ONE_COLUMN = 0.05

# Scatter and catch-alls

# Scatter is spaced at least this many times as widely as the groups, and is at most this share.
SPARSER, MOST_SCATTERED = 3.0, 0.6
# A row lies within a set up to this many of its median deviations out. An even spread ends at 2.
WITHIN = 2.5
# Scatter comes as near to the groups as this many times its own spacing. A ring keeps farther off.
SCATTER_REACH = 1.5
# Groups leave holes in scatter, so it may be hollower than a disc. A shell has about 1.9.
SCATTER_HOLLOWNESS = 1.4
# A cluster with less than the first silhouette in a sample may be negative in all rows. But among
# long groups or noisy columns all score about 0, so it must also trail them, or 0, by the second.
LEAST_SILHOUETTE, SILHOUETTE_SLACK = 0.02, 0.05
# Noisy columns make any diffuse group negative. One with this much on the leading axes is excused.
CLEAR_SILHOUETTE = 0.2
# A cluster is loose if its rows' neighbours are this share of the way to another cluster's rows.
# Bands and lines have under 0.2.
LOOSE = 0.4
# Sharing out more than this share of the rows would make groups that no valley bounds.
MOST_LEFT_OVER = 0.3
# A catch-all may be a group with strays if this share of its rows are nearest to its own centre.
LEAST_CORE = 1 / 3

# Wrong labels

# A row is mislabelled if, by the labels of this many neighbours, it is under this share as much at
# home as is usual in its cluster. A row on the border of two slices has a half.
VOTERS, AT_HOME = 10, 1 / 3

# Valleys along a line

# The widths of the windows that are counted, in 36ths of the way from one median to the other.
WIDTHS = (3, 5, 8, 12, 17, 24, 32)
# Taken off narrow windows: there are more of them, so one is empty by luck.
HANDICAPS = (1.2, 0.8, 0.4, 0.1, 0.0, 0.0, 0.0)
# A window must be thinner than this share of its sides before it counts, so ripples never do.
RIPPLE = 0.88
# A fitted valley is never taken to be emptier than this, so that a stray row in it costs little.
FLOOR = 0.03
# Counting tries many windows, so it overstates by about the first. Fitting two bumps sees more in
# few rows, but assumes bells, so it may go beyond counting by no more than the second.
COUNTING_LUCK, FITTING_GAIN = 0.4, 0.9
# A border pinched by other cells is never this deep. A shallower valley must show, less this much,
# in the rows that face one another, if there are enough of them.
DEEPEST_PINCH, FACING_SLACK, FEWEST_FACING = 0.85, 0.7, 30

# Evenly spaced rows

# A neighbour is close within this share of the volume per row. At random 26% of the rows have one.
# Rows are evenly spaced if under the first share do, and not at all from the second.
CLOSE, SHARE_CLOSE = 0.3, (0.04, 0.12)
# Counts of such rows vary at most half as much as random ones, so evidence is this many times more.
EVEN_PRECISION = 1.4

# Bends, which a line mistakes for valleys

# Hollowness is about 0.8 for a bell, 1 for an evenly filled disc, and more for an arc.
BELL_HOLLOWNESS, SOLID_HOLLOWNESS = 0.8, 1.1
# Sets less hollow than this are plainly bells, and make no bend.
LEAST_BENT = 0.85
# Few rows say little, so they are averaged with a bell of this many.
PRIOR_ROWS = 20
# Rows this many times as far apart at the crossing, for each unit of hollowness, make a gap. By
# the dimensions that the sets fill: along a thin curve, luck spaces rows more unevenly.
THINNING = (1.3, 1.7), (3.0, 1.8)
# Else the valley must show along paths through the rows: the hollower the sets, the more plainly.
NEEDED_ALONG_PATHS = (LEAST_BENT, 1.2), (2.6, 4.4)
# The nearest row across a border is about this many strides beyond it, though no gap is there.
BORDER_SLACK = 0.3

# Gradients

# Noise in this many columns can veil a bend.
FEWEST_VEILING = 4
# A stretch has this many times the variance along it as across. Its rows lie this many deviations
# from its middle, on average: 0.80 in a bell and 0.87 in an even spread.
LONG, EVEN_FLATNESS = 2.0, 0.845
# Two stretches meet this many deviations from their middles, with at least this share of the links
# that cross a middle.
AT_THE_ENDS, RUNNING_ON = 1.1, 0.4

# Curved sheets

# A border is no obstacle if it is crossed by this share of the links that cross its sides' middles.
# Between bells 3.5 deviations apart, about 0.4 do.
FREE_CROSSING = 0.5
# On a curved sheet, a path between two rows takes this many steps, long paths go this many times
# farther round than short ones, and the rows within reach grow as in at most so many dimensions.
SHEET_STEPS, SHEET_DETOUR, SHEET_DIMENSIONS = 4.8, 1.33, 2.6
# Among fewer rows, no path is that long.
FEWEST_ON_SHEET = 80

# Moats of any shape

# A moat is tried with each of these numbers of rows allowed around its easiest crossing. Each row
# missing from it adds this much to the squared evidence: less where luck makes more cracks.
SCALES = {2: 0.56, 6: 0.75, 15: 0.75, 35: 0.75}
# Rows fall apart by luck while a ball on land holds only this many more than the crossing.
LUCKY_EXCESS = 3

# The other groups as a prior: each pair of tuples maps a figure to the evidence that it adds

# The distance between the sides' centres, in the others' deviations along that line. The halves of
# one such group are 1.6 apart; much nearer ones are on another scale.
BY_DISTANCE = (0.7, 1.2, 2.2, 4.0), (-0.4, -1.5, -1.5, 1.5)
# The rows of the two sides together, over those of another group.
BY_ROWS = (1.0, 2.0), (-0.9, 0.6)
# The two add no more than this, so that the valley itself must show something.
MOST_ADDED = 1.3
# The rows of the smaller side: every small group has a lucky cut, and there are many to try.
BY_SMALLER_SIDE = (6, 22), (-1.5, 0.0)
# Instead of all these, if together the sides match another ring or band.
IF_ONE_CURVE = -2.5
# The halves of an evenly filled bar are √12 of their own deviations apart, so nothing vouches for
# sides that are no farther.
FARTHER_THAN_HALVES = (3.6, 4.0)
# Sets are wholly alike within the first log ratio, and not at all beyond the second.
ALIKE, UNLIKE = 0.3, 1.0
# Groups form families if the next merge spans this many times the distance of the last.
FAMILY_STEP = 2.0
# They do too if the silhouette peaks there, above that of the groups. A peak of the first times
# the silhouette of one family more need only reach the second times theirs.
FAMILY_PEAK, FAMILY_SILHOUETTE = 1.08, 0.6

# Ties and discrete columns, whose gaps are no valleys

# A column with up to this many values, such as a rating from 0 to 10, is discrete.
MOST_LEVELS = 11
# Ties are spread by this many times the distance to half as many other rows.
TIE_BLUR = 0.5
# Scores are blurred by this share of the most that one answer can move them.
ANSWER_BLUR = 0.45
# A value is a spike if it is this many times as common as any other.
SPIKE_RATIO = 4
# A spike at the end of a column, holding this share of the rows, is a floor or a ceiling.
FLOOR_SHARE = 0.03
# A column has at most this many spikes, and at least this many values. Else they are its levels.
MOST_SPIKES, FEWEST_SPIKE_LEVELS = 4, 5
# A step this many times as wide as the others is a hole in a column's values.
HOLE_STEPS = 3
# Up to this many discrete amounts count as measurements if they correlate this well. Blurred by
# this share of a step, no single rare value makes a valley.
MOST_AMOUNTS, RELATED_AMOUNTS, AMOUNT_BLUR = 5, 0.3, 0.55
# A spike goes with others if it holds this share of their rows, beyond what it would by chance.
TOGETHER_SHARE = 0.75
# Rows at all of some spikes are a group if they outnumber the near misses by this much, and by
# this much more than chance. Amounts that one trait drives to zero seldom do.
TOGETHER_ODDS = 4.5
# A near miss lacks one of the spikes, or up to this share of them.
NEAR_MISS = 0.3
# Rows fade into a floor if those partly at it are otherwise among this lowest share of the values.
FADED = 0.3
# A spike within this many mean deviations of its column's mean or median is a filled cell.
FILL_TOLERANCE = 0.01
# A spike at a floor is spread by this many times its distance to the median of the other values.
FLOOR_BLUR = 1.3
# Rows with a filled cell are left out only while that leaves most of the table.
MOST_FILLED_SHARE = 0.4
# A rare level is scaled as if it had this variance, so that it counts less than a common one.
RARE_VARIANCE = 0.05

# Views

# Whitening needs this many rows to a column, and is worth it from this ratio of variances.
ROWS_TO_WHITEN, UNEVEN = 10, 3
# A line cannot turn to a column with under this share of the usual spread, such as one that was
# standardised with a mistyped cell in it. The columns are then evened out too.
SQUASHED = 0.05
# Sample eigenvalues scatter past Marchenko and Pastur's bound, so it gets this much slack.
EIGENVALUE_SLACK = 1.1
# Kurtosis less squared skew is 1 for two spikes, 1.8 for an even spread and 3 for a bell. A column
# is tested below the first from this many rows, and else, where luck does more, below the last.
HUMPED, ROWS_TO_BE_HUMPED, HUMPED_IN_FEW_ROWS = 2.4, 150, 1.9

# Dips: the borders of groups that overlap

# The deviation of each of the three windows that count rows, as a share of the way between medians.
DIP_WINDOW = 0.17
# A border is drawn where it fits the rows best, which gives it about this much of a dip.
DIP_LUCK = 0.75
# A clusterer that cuts few rows finds more, by the rows on both sides of a border.
DIP_LUCK_IN_FEW = (12, 60), (0.6, 0.0)
# One border counts for no more than this, so that it cannot carry many that show nothing.
DEEPEST_DIP = 4.0
# Pooled dips must reach the first to overrule one cloud or groups that keep to themselves, and the
# second where groups touch anyway. A sheet that curves through many columns can reach the third.
OVERLAPPING, OVERLAPPING_AMONG_GROUPS, OVERLAPPING_IF_WIDE = 2.3, 1.4, 7.0
# In a single column, bells fit the very clumps that the dips count, so it takes this much more.
ONE_COLUMN_LUCK = 1.2
# A metric such as the cosine folds a skewed cloud into corners, so there it takes this much more.
WARPING = 2.0
# Within this much of what it needs, a partition is credible if under it, and thin if over.
DOUBTFUL_DIPS = 1.0
# A border with no more of a dip than the first is the inside of one group. Among the borders of a
# mixture, one is that low by chance, so only the second refutes it.
NO_DIP, REFUTED = 0.0, -1.0
# Groups this hollow are rings or arcs, which bells of their own shapes trace piece by piece.
CURVED_HOLLOWNESS = 1.5
# A partition divides the distinct groups, and does not cut across them, if it keeps this share of
# the rows with the bulk of their clusters. Of groups that keep to themselves, a given k keeps more.
DIVIDING, UNMIXED = 0.85, 0.995
# Distinct groups whose rows have this share of their neighbours at home are never redrawn.
UNTOUCHED = 0.975
# Proposed clusters under this silhouette are scatter, if they hold this share of the rows.
CATCH_ALL = -0.1, 0.05
# Two partitions with a higher adjusted Rand are one level.
SAME_LEVEL = 0.85
# A fitted curve bends only by what exceeds this many times the bend that noise gives.
BEND_LUCK = 1.5
