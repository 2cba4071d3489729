"""All that sgcl uses of Snakemake and its SLURM plugin beyond the language of a Snakefile.

None of it is their public interface. So their minor versions are pinned, and tests/workflow/test_adapter.py checks
each method. No object of theirs leaves this package.
"""
