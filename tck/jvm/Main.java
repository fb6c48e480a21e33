import java.util.List;
import org.testng.ITestResult;
import org.testng.TestListenerAdapter;
import org.testng.TestNG;

/** Runs the TCK on each publisher and compares the totals, because it reports a failed optional check as a skip. */
public final class Main {
  record Totals(int passed, int skipped, int failed) {}

  record Subject(String name, long maxElements, Totals expected) {}

  private static final List<Subject> SUBJECTS =
      List.of(
          flux("Range"),
          flux("PublishOn"),
          flux("SubscribeOn"),
          flux("FlatMap"),
          flux("MapAsync"),
          // 19 more checks need a longer stream.
          new Subject("Mono", 1, new Totals(12, 26, 0)),
          // The control: its one failure shows that a signal after a cancel gets through the bridge.
          new Subject("IgnoresCancel", 100, new Totals(29, 8, 1)));

  /** The 7 skips are the checks that the TCK itself leaves untested. */
  private static Subject flux(String name) {
    return new Subject(name, Integer.MAX_VALUE, new Totals(31, 7, 0));
  }

  public static void main(String[] args) throws Exception {
    List<String> chosen = List.of(args).subList(1, args.length);
    List<String> known = SUBJECTS.stream().map(Subject::name).toList();
    if (!known.containsAll(chosen)) {
      System.err.println("tck-jvm: the publishers are " + known);
      System.exit(2);
    }
    boolean ok = true;
    for (Subject subject : SUBJECTS) {
      if (chosen.isEmpty() || chosen.contains(subject.name())) {
        ok &= report(subject, run(args[0], subject));
      }
    }
    System.exit(ok ? 0 : 1);
  }

  private static TestListenerAdapter run(String executable, Subject subject) throws Exception {
    TestListenerAdapter results = new TestListenerAdapter();
    try (Bridge bridge = new Bridge(executable)) {
      Verification.bridge = bridge;
      Verification.subject = subject;
      TestNG testng = new TestNG(false);
      testng.setVerbose(0);
      testng.setTestClasses(new Class<?>[] {Verification.class});
      testng.addListener((org.testng.ITestNGListener) results);
      testng.run();
    }
    return results;
  }

  private static boolean report(Subject subject, TestListenerAdapter results) {
    Totals totals =
        new Totals(results.getPassedTests().size(), results.getSkippedTests().size(), results.getFailedTests().size());
    boolean ok = totals.equals(subject.expected());
    System.out.printf(
        "%-4s %-13s %2d passed, %2d skipped, %d failed%n",
        ok ? "ok" : "FAIL", subject.name(), totals.passed(), totals.skipped(), totals.failed());
    list("failed", results.getFailedTests());
    if (!ok) {
      list("skipped", results.getSkippedTests());
      System.out.println("     expected " + subject.expected());
    }
    return ok;
  }

  private static void list(String outcome, List<ITestResult> results) {
    for (ITestResult result : results) {
      System.out.printf("     %s %s: %s%n", outcome, result.getName(), result.getThrowable());
    }
  }
}
