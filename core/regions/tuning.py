"""The constants of the search, each with its reason. They affect its quality and time, never a result's validity."""

# ---- The cost of shape, at a compactness of a half

# This share of a link's border goes by its length. By count alone, thin strips run through large rural areas; by
# length alone, borders in towns are nearly free. Territories have no values to draw their borders into towns.
LENGTH_SHARE, TERRITORY_LENGTH_SHARE = 0.6, 0.95
# The Ward cut's border costs this share of the sum of squares that the cut explains.
SIGNAL_COST = 0.07
# Ragged borders fit noise, the more so in a large region. So a link also costs this share of the unexplained variance
# for each feature across a region. Narrow regions count as `LEAST_WIDTH` across, or they would stay ragged.
NOISE_COST, LEAST_WIDTH = 0.0057, 16
# Size bounds pull at the borders, and leave more unexplained than the Ward cut does, so they raise the cost.
BOUNDED_COST = 1.7
# A border cost alone is least for a few tiny regions and a huge one, and is blind to a strip along a coast. So the
# numbers of links to a few distant landmarks count a little as values. More weight costs fit and gains no shape.
LOCATION_COST, LANDMARKS = 0.025, 4
# Under size bounds, regions reach far for the size that they lack unless location counts for more.
BOUNDED_LOCATION_COST = 0.25
# A branch's border counts double beyond this many times its neck. A harsher rule tears sound regions in two.
LOBE_RATIO = 10
# The result aims for this share of the Ward cut's border, and has this many steps to get there.
BORDER_AIM, CORRECTIONS = 0.9, 6
# A search that cannot match the Ward cut is repeated without location, at this share of the cost on borders.
RETRY_SHARE = 0.25
# A compactness of 1 multiplies these costs by so much. In smoothing, more would leave a single class.
MOST_FACTOR, SMOOTHING_MOST_FACTOR = 30, 2.5
# In smoothing a usual feature's whole border costs this many times the noise, taken as at least `LEAST_NOISE`.
SMOOTHING_COST, LEAST_NOISE = 3.5, 0.1

# ---- Territories

# The border costs this many times the sum of squares: people judge polygons by outline, and points by distance.
POLYGON_BORDER, POINT_BORDER = 5, 0.2
# A link spans a gap if it is this many times as long as those that its ends need, and this share of a territory's
# radius. Either test alone would take links from a regular pattern or from thinly settled land.
GAP_REACHES, GAP_RADII = 6, 0.3
# A depot weighs this many territories, which holds the territory's mean near it.
DEPOT_WEIGHT = 3
# The straight cuts tried for each bisection. Annealing does the rest.
DIRECTIONS = 6
# "As even as can be" starts within this share of the mean, and ends within this share of one feature's mean size.
FIRST_TOLERANCE, FINEST_BALANCE = 0.03, 0.05

# ---- The budget, in units of about half a microsecond

# What a round costs however few nodes it has, in nodes.
OVERHEAD = 900
# What the other steps cost, in rounds.
SWAPPING_ROUNDS, SPLITTING_ROUNDS, COARSENING_ROUNDS, GROUPING_ROUNDS = 1.5, 1.5, 0.7, 0.3
# A small map gets work by its features, and less where it has no bounds to meet; a middling one about a second; and a
# large one the work of this many rounds on all features.
WORK_PER_FEATURE, QUICK_WORK_PER_FEATURE, USUAL_WORK, LARGE_ROUNDS = 12_000, 2_500, 1_700_000, 38
# With no cost on borders nearly every node is on one, so the rounds are dearer.
FIT_ALONE_WORK = 1.2
# The trials may take this share, and the last rounds within the bounds add this one.
TRIAL_SHARE, POLISH_SHARE = 0.5, 0.15
# Bounds that are hard to meet may take this many times the budget.
OVERDRAFT = 4
# A band graph is two nodes deep, so after this many rounds the borders have reached its edge.
BAND_ROUNDS = 5
# Smoothing starts near its answer, so it needs only this many band graphs.
SMOOTHING_STEPS = 10

# ---- Levels and trials

# Coarsening stops at this many nodes, in all or per region.
COARSEST, COARSEST_PER_REGION = 1500, 30
# Territories have no values whose detail could be lost, and gain from more trials on a smaller graph.
COARSEST_FOR_RESTARTS = 500
# A level or a band graph that keeps more than this share of the nodes is no faster.
MOST_KEPT_SHARE = 0.8
# In coarsening, a pair costs its perimeters squared over this many times their link, at the price of a border.
ROUNDNESS_DIVISOR = 24
# Regions are first moved about at this many times the plain penalty rate, until so many moves have each gained under
# this share of the penalty.
BALANCING_RATE, BALANCING_FAILURES, BALANCING_GAIN = 4, 3, 0.02
# With bounds, a node stops growing at this share of a region's mean size, so that the bounds can still be met.
LARGEST_SHARE = 0.1
# Many short trials find more than a few long ones.
TRIAL_ROUNDS = 12
# With bounds and more regions than this, repairing each trial costs more than the trials gain.
MOST_REGIONS_TRIED = 40
# The cut of a random tree is ragged, and annealing will shorten it to about this share.
SPLIT_BORDER = 0.5

# ---- Annealing

# Smooth borders melt at a lower temperature than those that follow the values alone.
TEMPERATURE, FIT_ALONE_TEMPERATURE = 0.6, 1.7
# Factors on those. On the coarsest graph a hot run can still change the layout. It may also melt a good one, so a
# milder run follows. Small regions need a low temperature and large ones a higher, so the trials alternate.
COARSEST_RUNS, TRIAL_RUNS = (2, 0.7), (0.3, 1)
# Costs assume that the regions' means stand still, so a region rests once this share of it has come or gone.
TURNOVER = 0.25
# At the highest penalty rate the bounds are hard.
LOWEST_RATE, HIGHEST_RATE = 1e-12, 1e100
# The shares by which a rate changes in one round. It rises faster than it falls, so most regions keep the bounds.
RISE, FALL = 0.45, 0.17

# ---- Repair

# Repair starts cool, so as to keep what annealing found, and gets warmer by this factor each time that it stalls.
REPAIR_TEMPERATURE, WARMING = 0.2, 1.3
# Moves between feasible regions open new ways for a violation, but on more nodes than this they cost too much.
FEW_NODES = 3000
# In one round, a violation adds this share of the mean rate. Rates that multiply end in wild swings.
SURCHARGE = 0.25
# The rate grows by this factor with each step away from a region that can absorb a violation.
SLOPE = 1.5
# After this many steps without progress, this share of the violating regions is perturbed: mostly in place.
STALL, PERTURBED_SHARE, RELOCATION_CHANCE = 4, 0.1, 0.3
# At each step a free count gives way by this share of all violations, and by more as the work goes on: a violation
# of a whole region's size costs one region by the time that `PATIENCE` of the budget is spent.
HASTE, PATIENCE = 0.05, 0.45
# A violation counts as at least this share of its bound, so that the smallest ends too.
LEAST_VIOLATION = 0.1

# As a share of the mean. A lighter node's moments would be lost in the rounding of its region's.
LEAST_WEIGHT = 1e-6
