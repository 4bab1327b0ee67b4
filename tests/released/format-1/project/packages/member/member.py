text = "plain"
