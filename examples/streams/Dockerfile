# Run `mvn package` first.
ARG BASE_IMAGE=docker.io/library/eclipse-temurin:21-jre
FROM $BASE_IMAGE
COPY target/dependency/ /app/
COPY target/counter.jar /app/
USER 1000
ENTRYPOINT ["java", "-cp", "/app/*", "example.Counter"]
