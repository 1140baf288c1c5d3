"""Networks of measures, of constructs, or from a list of edges. Inside, a network is a symmetric matrix of weights."""
