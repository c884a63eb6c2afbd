// NOT COMPILED AGAINST THE ENGINE. It is written for Unreal 5.3 and later, and may need small fixes.

#include "SurefootLibrary.h"

#include "CollisionQueryParams.h"
#include "Components/SplineComponent.h"
#include "DrawDebugHelpers.h"
#include "Engine/HitResult.h"
#include "Engine/World.h"
#include "GameFramework/Actor.h"
#include "SurefootConversions.h"

// A node that lacks its actor or its spline adds nothing, so Ask reports that the observation is short.

namespace
{
	Surefoot::Track ToTrack(const USplineComponent& Spline) { return {Spline.GetSplineLength(), Spline.IsClosedLoop()}; }

	float NearestPlace(const USplineComponent& Spline, const FVector& Point)
	{
		return Spline.GetDistanceAlongSplineAtSplineInputKey(Spline.FindInputKeyClosestToWorldLocation(Point));
	}

	Surefoot::Vec3 DirectionAt(const USplineComponent& Spline, float Place)
	{
		return ToVec3(Spline.GetDirectionAtDistanceAlongSpline(Place, ESplineCoordinateSpace::World));
	}
}

void USurefootLibrary::AddLocalRotation(TArray<float>& Observation, const FTransform& Agent, FRotator Rotation)
{
	AppendValues(Observation, Surefoot::localRotation(ToPose(Agent), ToQuat(Rotation.Quaternion())));
}

void USurefootLibrary::AddLocalTransform(TArray<float>& Observation, const FTransform& Agent, const FTransform& Other)
{
	AppendValues(Observation, Surefoot::localPosition(ToPose(Agent), ToVec3(Other.GetLocation())));
	AppendValues(Observation, Surefoot::localRotation(ToPose(Agent), ToQuat(Other.GetRotation())));
}

void USurefootLibrary::AddAngle(TArray<float>& Observation, double Degrees, double RelativeTo)
{
	AppendValues(Observation, Surefoot::angle(Degrees, RelativeTo));
}

void USurefootLibrary::AddRays(TArray<float>& Observation, const AActor* Actor, FSurefootRays Rays)
{
	const UWorld* World = Actor ? Actor->GetWorld() : nullptr;
	if (!World)
	{
		return;
	}
	Surefoot::RayFan Fan;
	Fan.count = Rays.Count;
	Fan.spread = Rays.Spread;
	Fan.length = Rays.Length;
	Fan.pitch = Rays.Pitch;
	const FVector Start = Actor->GetActorTransform().TransformPositionNoScale(Rays.Offset);
	const FCollisionQueryParams Params(FName(TEXT("SurefootRays")), false, Actor);
	for (const Surefoot::Vec3& RayEnd : Surefoot::rayEnds({ToVec3(Start), ToQuat(Actor->GetActorQuat())}, Fan))
	{
		FHitResult Hit;
		const bool bHit = World->LineTraceSingleByChannel(Hit, Start, FromVec3(RayEnd), Rays.Channel, Params);
		Observation.Add(Surefoot::nearness(bHit, Hit.Time));
#if ENABLE_DRAW_DEBUG
		if (Rays.bDraw)
		{
			DrawDebugLine(World, Start, bHit ? FVector(Hit.Location) : FromVec3(RayEnd), bHit ? FColor::Red : FColor::Green, false, 0.1f);
		}
#endif
	}
}

void USurefootLibrary::AddSplineAhead(TArray<float>& Observation, const FTransform& Agent, const USplineComponent* Spline, int32 Points, double Spacing)
{
	if (!Spline)
	{
		return;
	}
	for (const double Ahead : ToTrack(*Spline).placesAhead(NearestPlace(*Spline, Agent.GetLocation()), Points, Spacing))
	{
		const float Place = static_cast<float>(Ahead);
		const FVector Point = Spline->GetLocationAtDistanceAlongSpline(Place, ESplineCoordinateSpace::World);
		AppendValues(Observation, Surefoot::localPosition(ToPose(Agent), ToVec3(Point)));
		AppendValues(Observation, Surefoot::localDirection(ToPose(Agent), DirectionAt(*Spline, Place)));
	}
}

void USurefootLibrary::AddSplineProportion(TArray<float>& Observation, const USplineComponent* Spline, FVector Point)
{
	if (Spline)
	{
		AppendValues(Observation, ToTrack(*Spline).proportion(NearestPlace(*Spline, Point)));
	}
}

double USurefootLibrary::SplineProgress(const USplineComponent* Spline, FVector Before, FVector After)
{
	return Spline ? ToTrack(*Spline).progress(NearestPlace(*Spline, Before), NearestPlace(*Spline, After)) : 0.0;
}

double USurefootLibrary::SpeedAlongSpline(const USplineComponent* Spline, FVector Point, FVector Velocity)
{
	return Spline ? Surefoot::speedAlong(ToVec3(Velocity), DirectionAt(*Spline, NearestPlace(*Spline, Point))) : 0.0;
}

FVector USurefootLibrary::WorldVector(const FTransform& Agent, const TArray<float>& Values)
{
	return FromVec3(Surefoot::worldVector(ToPose(Agent), ToSpan(Values)));
}

FRotator USurefootLibrary::WorldRotation(const FTransform& Agent, const TArray<float>& Values)
{
	const Surefoot::Quat Turned = Surefoot::worldRotation(ToPose(Agent), ToSpan(Values));
	return FQuat(Turned.x, Turned.y, Turned.z, Turned.w).Rotator();
}
