def pool_depth(pairs, measured):
    return measured
