# Runs jobs on this machine.
cores: all
rerun-incomplete: true
# The default scheduler starts a solver for each choice, which a graph this small does not repay.
scheduler: greedy
