"""From files, frames and arrays to batches of trains: reader, then names and units, then deinterleaver."""
