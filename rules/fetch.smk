# All that needs the network. These rules run on the login node.
#
# Makes the model environment and the downloads in the cache, and a receipt for each in the results.

# Model rules wait for this file and not for the environment itself, so rebuilding that reruns nothing.
ENVIRONMENT = hooks.ENVIRONMENT
DECODING_GPUS = min(1, machine.gpus)


rule build_environment:
    """Build the model environment before the first model step."""
    output:
        output=ENVIRONMENT,
    log:
        "logs/build_environment.log",
    benchmark:
        "benchmarks/build_environment.tsv"
    priority: 1
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=30,
    shell:
        "{STEP} training.build_environment --log {log:q}" " --machine {plan.machine_json:q}" " --output {output.output:q}"


rule download_file:
    """Fetch one file or sacreBLEU data set, from the mirror if it is there."""
    output:
        output="fetched/downloads/{name}.json",
    log:
        "logs/download/{name}.log",
    benchmark:
        "benchmarks/download/{name}.tsv"
    wildcard_constraints:
        name=any_of(plan.downloads),
    localrule: True
    threads: 1
    resources:
        mem_mb=2000,
        runtime=600,
    params:
        content=lambda wildcards: plan.download_content(wildcards.name),
        sources=lambda wildcards: plan.download_sources(wildcards.name),
    shell:
        "{STEP} text.download --log {log:q}"
        " --name {wildcards.name:q}"
        " --sources {params.sources:q}"
        " --output {output.output:q}"
