"""What blocks the hole in each reference: the painted subject again, a passer-by, their shadows, a blank border.

`inspection` is the way in, and `voting` the outline. `repeats` and `suspicion` are the cheap tests. Only what they
suspect goes on to `examining`, which scores it with a `probe`, and turns the scores into masks by `sighting`. Last,
`strays` marks what the clean plate contradicts. An inverted hole goes to `replacing` instead.
"""
