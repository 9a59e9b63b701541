# One image for the server and every agent. From the repository's root:
#   docker build -f deploy/Dockerfile -t usher .
FROM --platform=$BUILDPLATFORM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /usher ./cmd/usher

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tesseract-ocr tesseract-ocr-eng \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /scratch --shell /usr/sbin/nologin usher \
    && install --directory --owner usher --group usher --mode 700 /data /scratch
# RDS signs its certificates with authorities of its own, which sslmode=verify-full needs.
ADD --chmod=644 https://truststore.pki.rds.amazonaws.com/global/global-bundle.pem /etc/ssl/rds.pem
COPY --chmod=755 deploy/entrypoint.sh /usr/local/bin/entrypoint
COPY --from=build /usher /usr/local/bin/usher

# Nothing is written outside these two, so the root file system can be read-only.
VOLUME ["/data", "/scratch"]
ENV USHER_DATA=/data USHER_LISTEN=0.0.0.0:8080 HOME=/scratch TMPDIR=/scratch OMP_THREAD_LIMIT=1
WORKDIR /scratch
USER 10001:10001
EXPOSE 8080
HEALTHCHECK --interval=10s --start-period=60s CMD ["usher", "health", "http://127.0.0.1:8080/health"]
ENTRYPOINT ["entrypoint"]
CMD ["serve"]
