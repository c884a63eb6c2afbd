// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

// Converts between Unreal's types and those of the plain C++ headers.

#pragma once

#include "CoreMinimal.h"

THIRD_PARTY_INCLUDES_START
#include "surefoot/geometry.hpp"
#include "surefoot/session.hpp"
THIRD_PARTY_INCLUDES_END

DECLARE_LOG_CATEGORY_EXTERN(LogSurefoot, Log, All);

inline std::string ToUtf8(const FString& Text) { return TCHAR_TO_UTF8(*Text); }

inline FString FromUtf8(const std::string& Text) { return FString(UTF8_TO_TCHAR(Text.c_str())); }

template <class T>
Surefoot::Span<T> ToSpan(const TArray<T>& Values)
{
	return Surefoot::Span<T>(Values.GetData(), static_cast<size_t>(Values.Num()));
}

inline void AppendValues(TArray<float>& To, Surefoot::Span<float> Values)
{
	for (const float Value : Values)
	{
		To.Add(Value);
	}
}

inline Surefoot::Vec3 ToVec3(const FVector& V) { return {V.X, V.Y, V.Z}; }

inline FVector FromVec3(Surefoot::Vec3 V) { return FVector(V.x, V.y, V.z); }

inline Surefoot::Quat ToQuat(const FQuat& Q) { return {Q.X, Q.Y, Q.Z, Q.W}; }

inline Surefoot::Pose ToPose(const FTransform& Transform) { return {ToVec3(Transform.GetLocation()), ToQuat(Transform.GetRotation())}; }
