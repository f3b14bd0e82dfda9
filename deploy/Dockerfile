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
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/atajo /usr/local/bin/atajo
COPY --from=build --chown=65532:65532 /out/data /data
# TMPDIR is set because the image has no /tmp, and SQLite's sorts and an import's dry run need temporary files.
ENV ATAJO_LISTEN=:8080 ATAJO_DATA=/data TMPDIR=/data
USER 65532:65532
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["atajo"]
CMD ["serve"]
