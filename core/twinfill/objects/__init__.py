"""What stands before the scene in each shot.

`stack` lays the shots over each other, and pieces a clean plate together from them. Two stages read it: `occluders`
sets aside what blocks a hole in each reference, and `finding` lists what stands in the target itself. Both reach the
pretrained models through `recognition`. Heads and mattes serve a swap.
"""
