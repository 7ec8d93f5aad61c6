package dev.spoor.cli;

import dev.spoor.camel.FileVersion;
import dev.spoor.config.JobConfig;
import dev.spoor.runtime.RuntimeSettings;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** All that configures a job. {@code files} has several entries if their names collide. */
record JobVersion(List<FileVersion> files, RuntimeSettings settings) {
  /** Lists the endpoints that {@code job}, of this version, calls and {@code file} still names. */
  List<String> listEndpointUris(JobConfig job, FileVersion file) {
    return Stream.of(job.steps(), job.afterCommit(), job.target().toString())
        .filter(uri -> uri.startsWith("direct:"))
        .filter(
            uri ->
                files.contains(file)
                    || Pattern.compile(Pattern.quote(uri) + "(?![\\w.-])")
                        .matcher(file.text())
                        .find())
        .toList();
  }
}
