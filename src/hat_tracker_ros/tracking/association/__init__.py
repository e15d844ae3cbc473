"""Which detection continues which track, and which starts one."""
