"""The Human Phenotype Ontology's own files: `hp.obo` and `phenotype.hpoa`."""
