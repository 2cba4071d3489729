# All that needs the network. It goes into a cache that experiments share, and each output here is only a receipt.


rule build_environment:
    """Build the environment in which fairseq runs, unless the cache has it."""
    input:
        settings=settings(),
    output:
        output="fetched/environment.txt",
    log:
        "logs/build_environment.log",
    priority: needs.SOON
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("training.build_environment", mirror=experiment.mirror),
    shell:
        "{params.step} {input.settings:q}"


rule install_transformers:
    """Add transformers to that environment, for pretrained models."""
    input:
        environment=ENVIRONMENT,
        settings=settings(),
    output:
        output="fetched/transformers.txt",
    log:
        "logs/install_transformers.log",
    priority: needs.SOON
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        step=step("training.install_transformers", in_model_environment=True),
    shell:
        "{params.step} {input.settings:q}"


rule download_file:
    """Download a corpus and check its checksum."""
    input:
        settings=settings(),
    output:
        output="fetched/downloads/{name}.json",
    log:
        "logs/download/{name}.log",
    wildcard_constraints:
        name=one_of(sources.downloads(plan)),
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=600,
    params:
        step=step(
            "text.download",
            name=lambda wildcards: wildcards.name,
            sources=lambda wildcards: sources.sources_of(plan, [sources.downloads(plan)[wildcards.name]]),
        ),
    shell:
        "{params.step} {input.settings:q}"


rule download_model:
    """Download a pretrained model from Hugging Face. Building the environment may have brought it from a pack."""
    input:
        environment=ENVIRONMENT,
        settings=settings(),
    output:
        output="fetched/downloads/{name}.json",
    log:
        "logs/download/{name}.log",
    wildcard_constraints:
        name=one_of(sources.hub_models(plan)),
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=600,
    params:
        step=step("training.fetch_pretrained", name=lambda wildcards: sources.hub_models(plan)[wildcards.name]),
    shell:
        "{params.step} {input.settings:q}"
