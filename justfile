# Shortcuts only: each recipe is a cargo alias that works without just.

# List the recipes
default:
    @just --list

# Run the main job on the embedded cluster; --keep leaves it running
demo *flags:
    cargo demo {{ flags }}

# Run every check and test
test-all:
    cargo test-all

# Run the checks and unit tests that need no cluster
lint:
    cargo dev lint

# Run the cluster tests whose names contain a filter, and keep the cluster
test *filters:
    cargo dev test --keep {{ filters }}

# Run the demo twice in a virtual machine with a stock Debian and systemd
vm *flags:
    cargo dev vm {{ flags }}

# Install what the embedded cluster needs, and do nothing else
prepare:
    cargo dev prepare

# Start the embedded cluster, or update the operator in it
up:
    cargo dev up

# Remove the embedded cluster
down:
    cargo dev down

# Run kubectl on the embedded cluster
kubectl *arguments:
    cargo dev exec kubectl {{ arguments }}

# Format the code, and write the CRDs, schemas, reference pages and plain manifest
generate:
    cargo fmt --all
    cargo dev generate

# Accept changed snapshots; read the diff before you commit
snapshots:
    INSTA_UPDATE=always cargo test --workspace

# Write the operator's image archive
image:
    cargo dev image

# Run the benchmarks
bench *groups:
    cargo dev bench {{ groups }}

# Run the long fault test
soak *flags:
    cargo dev soak {{ flags }}

# Fuzz the parsers, and run the property tests on new random inputs
fuzz *flags:
    cargo dev fuzz {{ flags }}

# Run the main job with a binary that cargo installs from this repository's last commit
demo-installed:
    cargo install --locked --git "file://$PWD" --root target/installed tenantry
    cargo demo --binary target/installed/bin/tenantry
