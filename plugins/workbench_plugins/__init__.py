"""The bundled readers, extractors, classifiers and deinterleaver. Each registers as any plugin does."""
