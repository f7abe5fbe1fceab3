# Run `mvn package` first.
ARG BASE_IMAGE=docker.io/library/eclipse-temurin:21-jre
FROM $BASE_IMAGE
COPY target/dependency/ /kafka/
USER 1000
