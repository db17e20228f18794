import Messages
import Records

/// A line of a worker that has the form of an answer. It is valid only as long as the bytes of that line.
struct WorkerAnswer {
    private enum Member: String {
        case seq, output, error, status, headers, cost
        case retryAfter = "retry_after"
        case httpStatus = "http_status"
    }

    private static let longestReason = 1000

    let seq: Int
    /// Whether the line is one JSON object. If not, the answer can only fail its attempt.
    let isWhole: Bool
    private let members: [(name: Member, value: JSONValue)]

    /// Returns `nil` if the line names no request, or is a request that has been printed again.
    init?(_ line: Bytes) {
        var members: [(name: Member, value: JSONValue)] = []
        var (seq, hasAttempt, saysMore) = (Int?.none, false, false)
        isWhole = JSONValue.forEachMember(of: line) { written, value in
            guard value?.isNull != true else { return }
            let name = String(decoding: written, as: UTF8.self)
            guard let member = Member(rawValue: name) else {
                hasAttempt = hasAttempt || name == "attempt"
                return
            }
            if member == .seq {
                // A number in quotes still tells which attempt is to fail for that mistake.
                seq = value?.integer ?? value?.string.flatMap { Int(String(decoding: $0, as: UTF8.self)) }
            } else {
                saysMore = true
            }
            if let value, member != .seq || value.isString { members.append((member, value)) }
        }
        guard let seq, saysMore || isWhole && !hasAttempt else { return nil }
        self.seq = seq
        self.members = members
    }

    /// What the answer says of its attempt. The verdict holds all of the output.
    var verdict: Verdict {
        guard isWhole else { return Verdict(ofFlawedAnswer: "the worker's answer is not valid JSON") }
        var verdict = Verdict()
        var response: Response?
        do {
            for (name, value) in members where name != .headers {
                try read(name, value, into: &verdict, response: &response)
            }
            for (name, value) in members where name == .headers {
                try read(name, value, into: &verdict, response: &response)
            }
        } catch {
            return Verdict(ofFlawedAnswer: error.message)
        }
        let isFailure = verdict.explanation != nil || verdict.retryAfter != nil
        if verdict.status ?? 0 == 0 { verdict.status = verdict.retryAfter != nil ? 75 : isFailure ? 1 : 0 }
        if let status = verdict.status, status != 0 {
            let bare =
                verdict.retryAfter == nil ? "the worker answered with status \(status)" : "the worker was throttled"
            verdict.fault = verdict.explanation ?? bare
        }
        if verdict.fault != nil || response != nil {
            verdict.responses = ResponseLog(last: response ?? Response(), cost: verdict.responses?.cost)
        }
        return verdict
    }

    private func read(_ name: Member, _ value: JSONValue, into verdict: inout Verdict, response: inout Response?)
        throws(Failure)
    {
        func flaw(_ kind: String) -> Failure {
            Failure("\"\(name.rawValue)\" in the worker's answer must be \(kind), not \(value.text.excerpt)")
        }
        switch name {
        case .seq:
            throw flaw("a number")
        case .output:
            guard let output = value.isString ? value.string : Array(value.text) else { throw flaw("valid JSON") }
            verdict.output = output
        case .error:
            guard let reason = value.string else { throw flaw("a string") }
            verdict.explanation =
                reason.isEmpty
                ? "the worker answered with an empty error"
                : String(decoding: reason.prefix(Self.longestReason), as: UTF8.self)
        case .status:
            guard let status = value.integer, (0...255).contains(status) else {
                throw flaw(#"an exit status from 0 to 255 (that of a response is "http_status")"#)
            }
            verdict.status = status
        case .retryAfter:
            guard let seconds = value.number, seconds >= 0 else { throw flaw("a number of seconds") }
            verdict.retryAfter = NamedWaits.wait(seconds: seconds)
        case .httpStatus:
            guard let status = value.integer, (100...999).contains(status) else {
                throw flaw("a number of three digits")
            }
            response = Response(status: status)
        case .headers:
            guard let headers = Self.headers(in: value) else { throw flaw("an object of strings") }
            response = headers.reduce(into: response ?? Response()) { $0.add($1.name, $1.value) }
        case .cost:
            guard value.number != nil else { throw flaw("a number") }
            verdict.responses = ResponseLog(last: Response(), cost: Array(value.text))
        }
    }

    /// Some libraries give a header as a number, or as an array of its lines.
    private static func headers(in object: JSONValue) -> [(name: String, value: String)]? {
        var headers: [(name: String, value: String)]? = []
        let isObject = JSONValue.forEachMember(of: object.text) { name, value in
            for line in value.map({ $0.elements ?? [$0] }) ?? [] where !line.isNull {
                guard let text = line.string ?? line.number.map({ _ in Array(line.text) }) else {
                    headers = nil
                    return
                }
                let name = String(decoding: name, as: UTF8.self).lowercased()
                headers?.append((name, String(decoding: text.trimmed, as: UTF8.self)))
            }
        }
        return isObject ? headers : nil
    }
}

extension Verdict {
    init(ofFlawedAnswer flaw: String) {
        self.init(status: 1, fault: flaw, explanation: flaw)
    }
}
