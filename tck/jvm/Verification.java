import org.reactivestreams.Publisher;
import org.reactivestreams.tck.PublisherVerification;
import org.reactivestreams.tck.TestEnvironment;

/** The official checks, on the publisher that {@link Main} has chosen. TestNG makes the instance, hence the statics. */
public final class Verification extends PublisherVerification<Long> {
  private static final long TIMEOUT_MILLIS = 2000;
  private static final long SILENCE_MILLIS = 100;
  private static final long POLL_MILLIS = 20;
  private static final long FAILING = -1;

  static Bridge bridge;
  static Main.Subject subject;

  public Verification() {
    super(new TestEnvironment(TIMEOUT_MILLIS, SILENCE_MILLIS, POLL_MILLIS));
  }

  @Override
  public Publisher<Long> createPublisher(long elements) {
    return bridge.create(subject.name(), elements);
  }

  @Override
  public Publisher<Long> createFailedPublisher() {
    return createPublisher(FAILING);
  }

  @Override
  public long maxElementsFromPublisher() {
    return subject.maxElements();
  }
}
