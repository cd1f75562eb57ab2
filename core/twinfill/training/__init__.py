"""Training the networks. `prepare` solves and stores samples; `loop` needs only torch, numpy and safetensors."""
