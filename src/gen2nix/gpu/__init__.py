"""Which kernels run on which GPUs."""
