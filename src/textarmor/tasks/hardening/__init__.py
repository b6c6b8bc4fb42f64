"""What hardening asks of every task, and the parts that their guards share."""
