"""Speed and memory of askless and of other tools on the same workload."""
