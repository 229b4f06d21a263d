FROM rust:1.95 AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package tenantry
# The binary, the libraries that it loads, and the public CAs for a Tenant's OIDC provider or certificate.
RUN install -D target/release/tenantry /image/usr/bin/tenantry \
    && cp --dereference --parents $(ldd target/release/tenantry | grep -o '/[^ ]*') /etc/ssl/certs/ca-certificates.crt /image

FROM scratch
COPY --from=build /image /
USER 65532:65532
ENTRYPOINT ["/usr/bin/tenantry"]
