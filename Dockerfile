# Run `mvn package` first. Then: docker build -t spoor:0.2.0 .
FROM eclipse-temurin:17-jre
ADD target/spoor-*.tar.gz /opt/
# The first start writes the class archive, which a read-only container could not.
RUN mv /opt/spoor-* /opt/spoor && ln -s /opt/spoor/bin/spoor /usr/local/bin/spoor && spoor --version
USER 10001:10001
WORKDIR /etc/spoor
EXPOSE 8080
ENTRYPOINT ["spoor"]
CMD ["run"]
