"""Facts, system and settings in; a supplier and a reason for each library out.

Nothing here touches the disk or the network.
"""
