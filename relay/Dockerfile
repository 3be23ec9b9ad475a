# Untested: this image has not been built or run.
# From the repository's root: docker build -f relay/Dockerfile -t unsay-relay .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
COPY internal internal
COPY shared shared
COPY relay relay
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /out/unsay-relay ./relay/cmd/unsay-relay && mkdir /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/unsay-relay /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV PATH=/usr/local/bin UNSAY_DATA=/data UNSAY_LISTEN=:8080
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["unsay-relay"]
CMD ["serve"]
