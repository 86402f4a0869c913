# From the checkout's root: docker build -f deploy/Dockerfile -t tandem .
FROM maven:3.10-eclipse-temurin-25 AS build
COPY . /source
WORKDIR /source
RUN mvn --batch-mode -Dquick -Dmaven.test.skip -Darchive.format=dir -pl cli -am package

FROM eclipse-temurin:25-jre
COPY --from=build /source/cli/target/tandem/tandem /opt/tandem
RUN /opt/tandem/bin/tandem --record-caches \
    && install -d -o 10001 -g 10001 /project /var/lib/tandem /lake
ENV PATH=/opt/tandem/bin:$PATH \
    TANDEM_STATE=/var/lib/tandem \
    TANDEM_JAVA_OPTIONS=-XX:MaxRAMPercentage=50
# Hadoop asks for the user's name.
RUN useradd --uid 10001 --no-create-home tandem
USER 10001
WORKDIR /project
EXPOSE 7070
ENTRYPOINT ["tandem"]
CMD ["--help"]
