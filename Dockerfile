ARG BUILD_IMAGE=docker.io/library/node:24-slim
ARG RUNTIME_IMAGE=gcr.io/distroless/nodejs24-debian13:nonroot

FROM $BUILD_IMAGE AS build
WORKDIR /source
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --prefer-offline
COPY . .
RUN npm run build

FROM $RUNTIME_IMAGE
LABEL org.opencontainers.image.title=seatkeeper org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /source/package.json /source/LICENSE /app/
COPY --from=build /source/dist /app/dist
# Numeric, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["/nodejs/bin/node", "/app/dist/seatkeeper.js"]
