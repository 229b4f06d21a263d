FROM rust:1.95 AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package tenantry
# The binary and the libraries that it loads.
RUN install -D target/release/tenantry /image/usr/bin/tenantry \
    && cp --dereference --parents $(ldd target/release/tenantry | grep -o '/[^ ]*') /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENTRYPOINT ["/usr/bin/tenantry"]
