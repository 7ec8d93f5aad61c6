package dev.spoor.cluster;

import dev.spoor.model.RowCodec;
import dev.spoor.model.ValueFormatter;
import dev.spoor.state.MembershipStore.Member;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/** Names this process, so that another one on the same host detects its exit at once. */
final class ProcessIdentity {
  private static final long PID = ProcessHandle.current().pid();
  private static final String PREFIX = readScope() + " " + readHostName() + ", process ";

  static final String CURRENT = PREFIX + PID;

  private ProcessIdentity() {}

  /** Whether the process of {@code member} is known to have exited. */
  static boolean hasExited(Member member) {
    if (!member.process().startsWith(PREFIX)) {
      return false;
    }
    long pid = Long.parseLong(member.process().substring(PREFIX.length()));
    if (pid != PID) {
      return ProcessHandle.of(pid).isEmpty();
    }
    // An instance id starts with its creation time. A member that is older than this JVM belongs
    // to an earlier process with the same pid, and any other to another context in this JVM.
    String startTime = "%012x".formatted(ManagementFactory.getRuntimeMXBean().getStartTime());
    return member.instanceId().compareTo(startTime) < 0;
  }

  /** Returns the host and the pid of {@code member}. */
  static String formatProcess(Member member) {
    return ValueFormatter.toSingleLine(
        member.process().substring(member.process().indexOf(' ') + 1));
  }

  /** Equal for processes that see each other's pids. Outside Linux, unique to this process. */
  private static String readScope() {
    try {
      return RowCodec.hashText(
          Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip()
              + Files.readSymbolicLink(Path.of("/proc/self/ns/pid"))
              + System.getProperty("user.name"));
    } catch (IOException e) {
      return UUID.randomUUID().toString();
    }
  }

  private static String readHostName() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    } catch (IOException e) {
      return System.getenv().getOrDefault("HOSTNAME", "another machine");
    }
  }
}
