# Build from the project's root: docker build -f deploy/Dockerfile -t hooke .

FROM debian:12-slim AS build
WORKDIR /src
COPY deploy/packages/build.txt deploy/packages/
COPY tools/install-packages tools/
RUN tools/install-packages @build npm
COPY . .
RUN cmake -G Ninja -S . -B build -DHOOKE_TESTS=OFF \
    && cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target hooke hooke-server hooke_web \
    && strip build/bin/hooke build/bin/hooke-server

FROM debian:12-slim
COPY deploy/packages/runtime.txt /tmp/
RUN apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive xargs apt-get install -qq --no-install-recommends </tmp/runtime.txt \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* /tmp/runtime.txt \
    && groupadd --gid 10001 hooke \
    && useradd --uid 10001 --gid hooke --home-dir /data --shell /usr/sbin/nologin hooke \
    && install -d -o hooke -g hooke /data
COPY --from=build /src/build/bin/hooke /src/build/bin/hooke-server /usr/local/bin/
COPY --from=build /src/build/share/hooke/web/. /usr/local/share/hooke/web/
COPY examples/. /usr/local/share/hooke/examples/
USER 10001:10001
VOLUME /data
EXPOSE 8080
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=5s CMD ["hooke-server", "--health-check", "127.0.0.1:50051"]
ENTRYPOINT ["hooke-server"]
CMD ["--listen", "0.0.0.0:50051", "--http", "0.0.0.0:8080", "--data", "/data"]
