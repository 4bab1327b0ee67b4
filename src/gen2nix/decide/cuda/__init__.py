"""Works out which kernels run on which GPUs."""
