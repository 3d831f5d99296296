# `make image` builds the same image without Docker.
FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26.8 AS builder
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION=0.2.0
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X example.com/webapp-operator/internal/base/version.Version=$VERSION" \
      -o /out/helm-operator ./cmd/helm-operator

# The layout is that of the SDK's helm-operator image. /opt/helm is empty, so the binary serves its
# built-in chart, until an image built FROM this one puts a watches.yaml there.
FROM scratch
COPY --from=builder /out/helm-operator /usr/local/bin/helm-operator
ENV PATH=/usr/local/bin HOME=/opt/helm
WORKDIR /opt/helm
USER 1001
ENTRYPOINT ["/usr/local/bin/helm-operator", "run"]
