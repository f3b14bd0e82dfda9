# Build from the repository's root: docker build -f deploy/Dockerfile -t atajo .

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /out/atajo ./cmd/atajo \
    && mkdir /out/data

FROM scratch
# Atajo needs these roots to reach a certificate authority, an OpenID provider or a webhook.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/atajo /usr/local/bin/atajo
COPY --from=build --chown=65532:65532 /out/data /data
# TMPDIR is set because the image has no /tmp, and SQLite's sorts and an import's dry run need temporary files.
ENV ATAJO_LISTEN=:8080 ATAJO_DATA=/data TMPDIR=/data
USER 65532:65532
VOLUME /data
# For HTTPS, set ATAJO_TLS_LISTEN=:8443, and publish the two ports as 80 and 443.
EXPOSE 8080 8443
ENTRYPOINT ["atajo"]
CMD ["serve"]
